# Every window is short, so that the server is in its steady state within the first minute.
rubrics:
  default:
    thread: { use: ./rewards.mjs:onThread }
    async: { use: ./rewards.mjs:onLoop }
    python: { use: ./rewards.py:score }
scoring: { timeout: 1s, workers: 2 }
group: { size: 4, timeout: 5s, late_window: 10s }
server: { retry_window: 15s, client_timeout: 3s }
