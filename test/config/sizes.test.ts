import { expect, test } from "vitest";
import { sized } from "../../src/config/settings.js";
import { thisMachine } from "../../src/util/machine.js";
import { folder } from "../support/command.js";

const GIB = 2 ** 30;

test("processes follow the cores and the memory, unless workers are set", () => {
  const on = (cores, gib, given = {}) => sized(given, () => ({ cores, bytes: gib * GIB }));
  expect(on(128, 1024)).toEqual({ workers: 8, processes: 128 });
  expect(on(128, 16)).toEqual({ workers: 8, processes: 16 });
  expect(on(2, 0.25)).toEqual({ workers: 2, processes: 1 });
  expect(on(128, 1024, { workers: 3 })).toEqual({ workers: 3, processes: 3 });
});

test.each([
  {
    "proc/self/cgroup": "0::/job/step\n",
    "sys/fs/cgroup/job/cpu.max": "50000 100000\n",
    "sys/fs/cgroup/job/step/cpu.max": "max 100000\n",
    "sys/fs/cgroup/job/memory.max": "max\n",
    "sys/fs/cgroup/job/step/memory.max": "1048576\n",
  },
  {
    "proc/self/cgroup": "4:cpu,cpuacct:/docker/a\n3:memory:/docker/a\n",
    "sys/fs/cgroup/cpu/cpu.cfs_quota_us": "100000\n",
    "sys/fs/cgroup/cpu/cpu.cfs_period_us": "100000\n",
    "sys/fs/cgroup/memory/memory.limit_in_bytes": "1048576\n",
  },
])("a container's quota counts: %#", (files) => {
  expect(thisMachine(folder(files)())).toEqual({ cores: 1, bytes: 2 ** 20 });
});
