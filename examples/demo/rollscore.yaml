# What `npm run demo` serves.
rubrics:
  default:
    accuracy: math
    # Its values are negative, and now and then it hangs.
    length: { use: ./length.ts, weight: 0.5, timeout: 200ms }
group: { size: 8, timeout: 5s }
