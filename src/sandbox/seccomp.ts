// The system calls that a sandbox is refused, as a BPF program. It closes what would let one run reach the next, hold
// memory that no process shows, or use the kernel's less tested parts. Without namespaces, it must close much more.

import { constants } from "node:os";

const ARCHITECTURES = {
  x64: { column: 0, audit: 0xc000003e },
  arm64: { column: 1, audit: 0xc00000b7 },
} as const;

/** On x86-64, and on AArch64 if that has the call. */
type Numbers = readonly [number, number?];

const REFUSED = {
  // They outlive the process that made them.
  shmget: [29, 194],
  semget: [64, 190],
  msgget: [68, 186],
  mq_open: [240, 180],
  add_key: [248, 217],
  request_key: [249, 218],
  keyctl: [250, 219],
  // Memory that the meter cannot see.
  memfd_create: [319, 279],
  memfd_secret: [447, 447],
  // They could slow the supervisor and its later runs, or starve a run until it is taken for a broken one.
  setpriority: [141, 140],
  sched_setparam: [142, 118],
  sched_setscheduler: [144, 119],
  sched_setattr: [314, 274],
  ioprio_set: [251, 30],
  // Other processes, new namespaces, and the kernel itself.
  ptrace: [101, 117],
  process_vm_readv: [310, 270],
  process_vm_writev: [311, 271],
  pidfd_getfd: [438, 438],
  unshare: [272, 97],
  setns: [308, 268],
  syslog: [103, 116],
  bpf: [321, 280],
  perf_event_open: [298, 241],
  userfaultfd: [323, 282],
  io_uring_setup: [425, 425],
} satisfies Record<string, Numbers>;
const ON_ITSELF_ONLY = { prlimit64: [302, 261], sched_setaffinity: [203, 122] } satisfies Record<string, Numbers>;
const SOCKET: Numbers = [41, 198];
const CLONE: Numbers = [56, 220];
/** Its flags are behind a pointer, where a filter cannot look. Told that it is missing, C libraries use `clone`. */
const CLONE3 = 435;
const X32_CALLS = 0x40000000;
const CLONE_NEWUSER = 0x10000000;
const Family = { unix: 1, inet: 2, inet6: 10 };

/** What Landlock does not cover: the machine's IPC objects, other processes' handles, and files' owners and watchers. */
const REFUSED_WITHOUT_NAMESPACES = {
  ...{ shmat: [30, 196], shmctl: [31, 195], semop: [65, 193], semctl: [66, 191], semtimedop: [220, 192] },
  ...{ msgsnd: [69, 189], msgrcv: [70, 188], msgctl: [71, 187], mq_unlink: [241, 181] },
  ...{
    chown: [92],
    fchown: [93, 55],
    lchown: [94],
    fchownat: [260, 54],
    utime: [132],
    utimes: [235],
    futimesat: [261],
  },
  ...{ inotify_add_watch: [254, 27], fanotify_init: [300, 262] },
} satisfies Record<string, Numbers>;
/** Programs do without these: the twelve calls for extended attributes, and `fallocate`, which would fill a disk at once. */
const UNSUPPORTED: Numbers[] = [...Array.from({ length: 12 }, (_, at): Numbers => [188 + at, 5 + at]), [285, 47]];
const WITH_OLDER_FORMS = {
  openat2: [437, 437],
  pidfd_open: [434, 434],
  pidfd_send_signal: [424, 424],
} satisfies Record<string, Numbers>;
/** From `fchmodat2` on, which takes in any call that is newer than this list. */
const FIRST_UNKNOWN = 452;
/** python/sandbox/rollscore_sandbox/broker.py decides these. */
const BROKERED = {
  ...{
    setsid: [112, 157],
    chmod: [90],
    fchmod: [91, 52],
    fchmodat: [268, 53],
    utimensat: [280, 88],
    truncate: [76, 45],
  },
} satisfies Record<string, Numbers>;
const SIGNALLING = {
  ...{
    kill: [62, 129],
    tkill: [200, 130],
    tgkill: [234, 131],
    rt_sigqueueinfo: [129, 138],
    rt_tgsigqueueinfo: [297, 240],
  },
} satisfies Record<string, Numbers>;
const Call = {
  ...{ setpgid: [109, 154], socketpair: [53, 199], ioctl: [16, 29], fcntl: [72, 25], open: [2], openat: [257, 56] },
} satisfies Record<string, Numbers>;
/** What a terminal is, how much can be read, and a descriptor's own flags. Others can change a file that is only readable. */
const HARMLESS_IOCTLS = [0x5401, 0x802c542a, 0x5413, 0x541b, 0x5421, 0x5450, 0x5451];
/** They signal another process, stall one that opens a file, or watch a folder. */
const HARMFUL_FCNTLS = { F_SETOWN: 8, F_SETOWN_EX: 15, F_SETLEASE: 1024, F_NOTIFY: 1026 };
const SOCK_DGRAM_BIT = 2;
const [O_TRUNC, O_WRONLY, O_RDWR] = [0x200, 1, 2];

type Instruction = [code: number, ifTrue: number, ifFalse: number, operand: number];
type On = (call: Numbers, ...then: Instruction[]) => Instruction[];

const Jump = { ifEqual: 0x15, ifAtLeast: 0x35, ifAnyBit: 0x45 };
const load = (offset: number): Instruction => [0x20, 0, 0, offset];
const argument = (index: number): Instruction => load(16 + 8 * index);
const [LOAD_CALL, LOAD_ARCHITECTURE] = [load(0), load(4)];
const ALLOW: Instruction = [0x06, 0, 0, 0x7fff0000];
const ASK_BROKER: Instruction = [0x06, 0, 0, 0x7fc00000];
const fail = (errno: number): Instruction => [0x06, 0, 0, 0x00050000 + errno];
const { EPERM, ENOSYS, ENOTSUP, ENOTTY, ENETDOWN } = constants.errno;
const [FORBID, MISSING, PRETEND] = [fail(EPERM), fail(ENOSYS), fail(0)];

function when(jump: number, operand: number, ...then: Instruction[]): Instruction[] {
  return [[jump, 0, then.length, operand], ...then];
}

function ifAmong(index: number, values: number[], then: Instruction, otherwise: Instruction): Instruction[] {
  return [argument(index), ...values.flatMap((value) => when(Jump.ifEqual, value, then)), otherwise];
}

export function bubblewrapFilter(loopback: boolean): Buffer {
  return filter((on) => on(SOCKET, ...ifAmong(0, loopback ? Object.values(Family) : [Family.unix], ALLOW, FORBID)));
}

/** Before its sixth version, Landlock leaves signals to the broker. */
export function landlockFilter(withSignals: boolean): Buffer {
  // Before its third version, Landlock lets a file be emptied by one who may only read it.
  const truncating = [...when(Jump.ifAnyBit, O_WRONLY | O_RDWR, ALLOW), ...when(Jump.ifAnyBit, O_TRUNC, FORBID), ALLOW];
  return filter((on) => {
    const all = (calls: Record<string, Numbers> | Numbers[], then: Instruction) =>
      Object.values(calls).flatMap((call) => on(call, then));
    return [
      ...on(Call.openat, argument(2), ...truncating),
      ...on(Call.open, argument(1), ...truncating),
      ...on(Call.fcntl, ...ifAmong(1, Object.values(HARMFUL_FCNTLS), FORBID, ALLOW)),
      ...on(Call.ioctl, ...ifAmong(1, HARMLESS_IOCTLS, ALLOW, fail(ENOTTY))),
      ...on(SOCKET, fail(ENETDOWN)),
      // One end of a pair of datagram sockets could send to any address.
      ...on(
        Call.socketpair,
        argument(1),
        ...when(Jump.ifAnyBit, SOCK_DGRAM_BIT, FORBID),
        ...ifAmong(0, [Family.unix], ALLOW, FORBID),
      ),
      ...on(Call.setpgid, PRETEND),
      ...when(Jump.ifAtLeast, FIRST_UNKNOWN, MISSING),
      ...all(WITH_OLDER_FORMS, MISSING),
      ...all(UNSUPPORTED, fail(ENOTSUP)),
      ...all(REFUSED_WITHOUT_NAMESPACES, FORBID),
      ...all(withSignals ? { ...BROKERED, ...SIGNALLING } : BROKERED, ASK_BROKER),
    ];
  });
}

/** What both sandboxes refuse, and the rules of one. */
function filter(own: (on: On) => Instruction[]): Buffer {
  const { platform, arch } = process;
  if (platform !== "linux" || (arch !== "x64" && arch !== "arm64"))
    throw new Error("it needs Linux on x86-64 or AArch64");
  const { column, audit } = ARCHITECTURES[arch];
  const on: On = (call, ...then) => (call[column] === undefined ? [] : when(Jump.ifEqual, call[column], ...then));
  const program: Instruction[] = [
    LOAD_ARCHITECTURE,
    [Jump.ifEqual, 1, 0, audit],
    MISSING,
    LOAD_CALL,
    ...when(Jump.ifAtLeast, X32_CALLS, MISSING),
    ...when(Jump.ifEqual, CLONE3, MISSING),
    ...own(on),
    ...Object.values<Numbers>(REFUSED).flatMap((call) => on(call, FORBID)),
    ...Object.values<Numbers>(ON_ITSELF_ONLY).flatMap((call) => on(call, ...ifAmong(0, [0], ALLOW, FORBID))),
    ...on(CLONE, argument(0), ...when(Jump.ifAnyBit, CLONE_NEWUSER, FORBID), ALLOW),
    ALLOW,
  ];
  const bytes = Buffer.alloc(8 * program.length);
  for (const [index, [code, ifTrue, ifFalse, operand]] of program.entries()) {
    bytes.writeUInt16LE(code, 8 * index);
    bytes.set([ifTrue, ifFalse], 8 * index + 2);
    bytes.writeUInt32LE(operand, 8 * index + 4);
  }
  return bytes;
}
