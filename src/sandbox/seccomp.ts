// The system calls that a sandbox is refused, as a BPF program. Namespaces hide the machine. This closes what would let
// one run reach the next, hold memory that no process shows, or use the kernel's less tested parts.

const ARCHITECTURES = {
  x64: { column: 0, audit: 0xc000003e },
  arm64: { column: 1, audit: 0xc00000b7 },
} as const;

/** On x86-64, and on AArch64. */
type Numbers = readonly [number, number];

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

type Instruction = [code: number, ifTrue: number, ifFalse: number, operand: number];

const Jump = { ifEqual: 0x15, ifAtLeast: 0x35, ifAnyBit: 0x45 };
const load = (offset: number): Instruction => [0x20, 0, 0, offset];
const [LOAD_CALL, LOAD_ARCHITECTURE, LOAD_FIRST_ARGUMENT] = [load(0), load(4), load(16)];
const ALLOW: Instruction = [0x06, 0, 0, 0x7fff0000];
const FORBID: Instruction = [0x06, 0, 0, 0x00050001];
const MISSING: Instruction = [0x06, 0, 0, 0x00050026];

function when(jump: number, operand: number, ...then: Instruction[]): Instruction[] {
  return [[jump, 0, then.length, operand], ...then];
}

export function isFilterable(architecture: string): architecture is keyof typeof ARCHITECTURES {
  return architecture in ARCHITECTURES;
}

export function seccompFilter(architecture: keyof typeof ARCHITECTURES, loopback: boolean): Buffer {
  const { column, audit } = ARCHITECTURES[architecture];
  const on = (call: Numbers, ...then: Instruction[]) => when(Jump.ifEqual, call[column], ...then);
  const onlyWith = (call: Numbers, allowed: number[]) =>
    on(call, LOAD_FIRST_ARGUMENT, ...allowed.flatMap((value) => when(Jump.ifEqual, value, ALLOW)), FORBID);
  const program: Instruction[] = [
    LOAD_ARCHITECTURE,
    [Jump.ifEqual, 1, 0, audit],
    MISSING,
    LOAD_CALL,
    ...when(Jump.ifAtLeast, X32_CALLS, MISSING),
    ...when(Jump.ifEqual, CLONE3, MISSING),
    ...Object.values<Numbers>(REFUSED).flatMap((call) => on(call, FORBID)),
    ...Object.values<Numbers>(ON_ITSELF_ONLY).flatMap((call) => onlyWith(call, [0])),
    ...onlyWith(SOCKET, loopback ? Object.values(Family) : [Family.unix]),
    ...on(CLONE, LOAD_FIRST_ARGUMENT, ...when(Jump.ifAnyBit, CLONE_NEWUSER, FORBID), ALLOW),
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
