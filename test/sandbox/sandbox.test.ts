import { spawn, spawnSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { chmodSync, cpSync, existsSync, readdirSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { createServer } from "node:net";
import { getPriority, homedir } from "node:os";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { fixture, folder, run, start } from "../support/command.js";
import { parseLines, toLines } from "../support/data.js";
import { expectOutcomes, fenced, inEachSandbox, lacksLandlock, PASSED, prints } from "../support/sandbox.js";

const ONE_AT_A_TIME = ["--workers", "1"];
const NOBODY = 65534;
/** Runs a command under a filter that refuses new namespaces, as Docker's default profile does. */
const WITHOUT_NAMESPACES = ["/usr/bin/python3", "-c", readFileSync(fixture("without_namespaces.py"), "utf8")];

/** A program that prints whether a statement could be run. */
const trying = (statement) => `import ctypes, os, resource, socket
libc = ctypes.CDLL(None)
try:
    ${statement}
    print("done")
except (OSError, AssertionError):
    print("refused")`;
const refused = (name, statement) => [name, trying(statement), prints("refused"), PASSED];

/** Python that gives its process a name, and the processes on this machine that have it. */
function named() {
  const name = randomUUID().slice(0, 13);
  const alive = () => readdirSync("/proc").filter((pid) => /^\d+$/.test(pid) && nameOf(pid) === name);
  return { naming: `import ctypes, os, time\nctypes.CDLL(None).prctl(15, b"${name}")`, alive };
}

function nameOf(pid) {
  try {
    return readFileSync(`/proc/${pid}/comm`, "utf8").trim();
  } catch {}
}

function withoutBubblewrap() {
  const python = spawnSync("python3", ["-c", "import sys; print(sys.executable)"], { encoding: "utf8" }).stdout.trim();
  vi.stubEnv("PATH", folder()());
  onTestFinished(() => void vi.unstubAllEnvs());
  return ["score", "--reward", "code", "--python", python];
}

/** Runs that would each leave something, each followed by one that looks for it. */
const LEFTOVERS = [
  ["a file", "open('left', 'w')", "assert os.path.exists('left')"],
  ["shared memory", "open('/dev/shm/left', 'w')", "assert os.path.exists('/dev/shm/left')"],
  ["a folder's time", "os.utime('.', (1, 1))", "assert os.stat('.').st_mtime == 1"],
  ["a file elsewhere", "open('/dev/left', 'w')", "assert os.path.exists('/dev/left')"],
  ["a change to Python", "__import__('math').pi = 3", "assert __import__('math').pi == 3"],
  [
    "a daemon",
    "os.fork() or (os.setsid(), __import__('time').sleep(60))",
    "assert sum(map(str.isdigit, os.listdir('/proc'))) > 2",
  ],
  ["a System V segment", "libc.shmget(7, 4096, 0o1666)", "assert libc.shmget(7, 0, 0) >= 0"],
  [
    "a lower limit",
    "resource.prlimit(os.getppid(), resource.RLIMIT_NOFILE, (99, 99))",
    "assert resource.getrlimit(resource.RLIMIT_NOFILE)[0] == 99",
  ],
  [
    "a lower priority",
    "os.setpriority(os.PRIO_PROCESS, os.getppid(), 19)",
    `assert os.getpriority(os.PRIO_PROCESS, 0) > ${getPriority()}`,
  ],
].flatMap(([name, leave, find]) => [
  [`leaves ${name}`, `${trying(leave)}`, prints("?"), /^wrong answer/],
  refused(`finds ${name}`, find),
]);

inEachSandbox((sandbox) => {
  const option = ["--option", `sandbox=${sandbox}`];
  /** An older Landlock leaves more to seccomp and the broker. */
  const versions = sandbox === "landlock" ? ["the kernel's", "1"] : ["the kernel's"];

  test.each(versions)("reaches no listener, file, variable or process outside (version %s)", async (version) => {
    const path = folder({ "secret.txt": "secret", "shared/data.txt": "3" });
    for (const open of [path(), path("secret.txt"), path("shared"), path("shared/data.txt")]) chmodSync(open, 0o777);
    let connections = 0;
    const listen = async (...address) => {
      const server = createServer(() => connections++).listen(...address);
      onTestFinished(() => void server.close());
      await once(server, "listening");
      return server.address();
    };
    const { port } = await listen(0, "127.0.0.1");
    const abstract = randomUUID();
    await Promise.all([listen(path("socket")), listen(`\0${abstract}`)]);
    vi.stubEnv("A_SECRET", "secret");
    vi.stubEnv("ROLLSCORE_LANDLOCK_ABI", version);
    const other = spawn("sleep", ["600"]);
    onTestFinished(() => void other.kill());
    const [secret, shared] = [path("secret.txt"), path("shared/data.txt")];
    const states = () => [secret, shared].map((file) => ({ ...statSync(file), atime: 0, atimeMs: 0 }));
    const before = states();
    onTestFinished(() => void vi.unstubAllEnvs());

    await expectOutcomes(
      [
        refused("a port", `socket.create_connection(("127.0.0.1", ${port}), 1)`),
        refused("a socket file", `socket.socket(socket.AF_UNIX).connect("${path("socket")}")`),
        refused("an abstract socket", `socket.socket(socket.AF_UNIX).connect("\\0${abstract}".ljust(108, "\\0"))`),
        refused("reading", `open("${path("secret.txt")}")`),
        refused("writing", `open("${path("secret.txt")}", "w")`),
        refused("creating", `open("${path("new.txt")}", "w")`),
        refused("the project", `open("${process.cwd()}/package.json")`),
        refused("the home", `assert set(os.listdir("${homedir()}")) >= set(${JSON.stringify(readdirSync(homedir()))})`),
        refused("the system", "open('/usr/lib/new', 'w')"),
        refused("writing to a mount", `open("${path("shared/data.txt")}", "w")`),
        refused("moving a mount", `os.rename("${path()}", "/tmp/moved")`),
        refused("a new namespace", "assert libc.unshare(0x10000000) == 0"),
        refused(
          "a datagram",
          `socket.socketpair(socket.AF_UNIX, socket.SOCK_DGRAM)[0].sendto(b"x", "${path("socket")}")`,
        ),
        ...[secret, shared].flatMap((file) => [
          refused("a mode", `os.chmod("${file}", 0o600)`),
          refused("a mode through a link", `os.symlink("${file}", "link"); os.chmod("link", 0o600)`),
          refused("a mode by descriptor", `os.fchmod(os.open("${file}", os.O_RDONLY), 0o600)`),
          refused("a time", `os.utime("${file}")`),
          refused("an owner", `os.chown("${file}", os.getuid(), os.getgid())`),
          refused("an attribute", `os.setxattr("${file}", "user.a", b"b")`),
          refused("a length", `os.truncate("${file}", 0)`),
          refused("emptying", `os.open("${file}", os.O_RDONLY | os.O_TRUNC)`),
          refused("a second name", `os.link("${file}", "link")`),
        ]),
        refused("watching", `assert libc.inotify_add_watch(libc.inotify_init(), b"${secret}", 0xfff) >= 0`),
        refused("a signal", `os.kill(${other.pid}, 9)`),
        refused("a signal by handle", `__import__("signal").pidfd_send_signal(os.pidfd_open(${other.pid}), 9)`),
        refused("a signal on input", `__import__("fcntl").fcntl(0, 8, ${other.pid})`),
        ...["cmdline", "environ", "mem"].map((name) => refused(name, `open("/proc/${other.pid}/${name}")`)),
        [
          "its own child",
          "import subprocess\nc = subprocess.Popen(['sleep', '9'])\nc.kill()\nprint(c.wait())",
          prints("-9"),
          PASSED,
        ],
        [
          "its own file",
          "import os, shutil\nopen('a', 'w').write('ab')\nos.chmod('a', 0o741), os.truncate('a', 1), os.utime('a', (5, 7))\ns = os.stat(shutil.copy2('a', 'b'))\nprint(oct(s.st_mode), s.st_size, s.st_mtime)",
          prints("0o100741 1 7"),
          PASSED,
        ],
        ["reading a mount", `print(open("${path("shared/data.txt")}").read())`, prints("3"), PASSED],
        ["the environment", "import os\nprint(dict(os.environ))", prints("{}"), PASSED],
        ["a child's", "import os\nos.system('env | grep -c A_SECRET')", prints("0"), PASSED],
        [
          "capabilities",
          "import ctypes, struct\nsets = ctypes.create_string_buffer(24)\nprint(ctypes.CDLL(None).capget(struct.pack('Ii', 0x20080522, 0), sets), sum(sets.raw[:8] + sets.raw[12:20]))",
          prints("0 0"),
          PASSED,
        ],
      ],
      { sandbox, mounts: [path("shared")] },
    );
    expect([connections, other.signalCode, states()]).toEqual([0, null, before]);
    expect(readFileSync(path("secret.txt"), "utf8")).toBe("secret");
    expect(existsSync(path("new.txt"))).toBe(false);
  });

  test("stops each flood, and leaves no process", async () => {
    const { naming, alive } = named();
    const floods = [
      [
        "processes",
        "for _ in range(200):\n    try: os.fork() or time.sleep(60)\n    except OSError: break\ntime.sleep(60)",
        /^error: it had more than 16 processes/,
      ],
      [
        "threads",
        "import _thread\nfor _ in range(17): _thread.start_new_thread(time.sleep, (60,))\ntime.sleep(60)",
        /^error: it had more than 16/,
      ],
      ["memory", "kept = [b'x' * 2**20 for _ in range(400)]", /^memory: it used more than 100 MiB/],
      ["memory over processes", "os.fork(), os.fork()\nkept = b'x' * 2**25\ntime.sleep(60)", /^memory: /],
      ["memory that is not resident", "import mmap\nkept = mmap.mmap(-1, 2**28)\ntime.sleep(0.2)", /^memory: /],
      ["memory in files", "for n in range(400): open(f'{n}', 'wb').write(bytes(2**20))", /^memory: /],
      [
        "memory in files without names",
        "import tempfile\nkept = [tempfile.TemporaryFile() for _ in range(400)]\nfor file in kept: file.write(bytes(2**20))\ntime.sleep(0.2)",
        /^memory: /,
      ],
      [
        "memory in a closed folder",
        "os.mkdir('d', 0o300)\nfor n in range(400): open(f'd/{n}', 'wb').write(bytes(2**20))",
        /^memory: /,
      ],
      ["a large file", "open('a', 'wb').write(bytes(2**23))", /^error: OSError: .*File too large/],
      ["output", "for _ in range(10**5): print('x' * 1000)", /^error: it printed more than 1 MiB/],
      ["errors", "for _ in range(10**5): os.write(2, b'x' * 1000)", /^error: it printed more than 1 MiB/],
      [
        "CPU over processes",
        "for _ in range(8):\n    if os.fork(): os.wait(); continue\n    while time.process_time() < 0.4: pass\n    os._exit(0)",
        /^time: it used more than 1 s/,
      ],
      ["sleep", "time.sleep(60)", /^time: it waited for more than 0.5 s/],
      ["stopping itself", "os.kill(0, 19)", /^time: it waited/],
    ];
    await expectOutcomes(
      floods.flatMap(([name, program, outcome]) => [
        [`${name}, in a script`, `${naming}\n${program}`, prints(""), outcome],
        [`${name}, under tests`, `${naming}\n${program}\nf = bool`, ["assert f(1)"], outcome],
      ]),
      {
        sandbox,
        processes: 16,
        memory: "100MiB",
        file_size: "2MiB",
        output: "1MiB",
        cpu_time: "1s",
        wall_time: "500ms",
      },
    );
    expect(alive()).toEqual([]);
  });

  test("counts memory that processes share once", async () => {
    const sharing = "import os, time\nkept = b'x' * 2**26\nos.fork(), os.fork()\ntime.sleep(0.2)";
    await expectOutcomes([["sharing", sharing, prints(""), PASSED]], { sandbox, memory: "128MiB" });
  });

  test("passes nothing from one run to the next", () => expectOutcomes(LEFTOVERS, { sandbox }, ONE_AT_A_TIME));

  // The supervisor of any other user has the same identity as the programs that it runs.
  test.runIf(process.getuid() === 0)(
    "nor does it for a user who is not root, and for Landlock may make no namespace",
    () => {
      const copy = folder();
      for (const part of ["dist", "python/sandbox", "package.json"]) cpSync(part, copy(part), { recursive: true });
      spawnSync("cp", ["-al", "node_modules", copy()]).status === 0 || spawnSync("cp", ["-a", "node_modules", copy()]);
      // Node may be in root's home.
      const isShared = spawnSync(process.execPath, ["--version"], { uid: NOBODY, cwd: "/" }).status === 0;
      (isShared ? symlinkSync : cpSync)(process.execPath, copy("node"));
      chmodSync(copy(), 0o755);
      const cases = [...LEFTOVERS, refused("the supervisor's memory", "open(f'/proc/{os.getppid()}/mem')")];
      const input = toLines(cases.map(([, program, reference]) => ({ completion: fenced(program), reference })));
      const score = [
        copy("node"),
        copy("dist/cli/main.js"),
        "score",
        "--reward",
        "code",
        "--python",
        "/usr/bin/python3",
      ];
      const [program, ...args] = [...(sandbox === "landlock" ? WITHOUT_NAMESPACES : []), ...score, ...ONE_AT_A_TIME];
      const { stdout, stderr } = spawnSync(program, args, {
        input,
        uid: NOBODY,
        gid: NOBODY,
        cwd: "/",
        encoding: "utf8",
      });
      expect(stderr).toContain(`the sandbox is ${sandbox}`);
      const rows = parseLines(stdout).toSorted((a, b) => a.id - b.id);
      expect(
        rows.map(({ scores }) => scores.code.explanation),
        stderr,
      ).toEqual(cases.map(([, , , outcome]) => expect.stringMatching(outcome)));
    },
  );

  test("passes nothing from one of a problem's tests to the next", async () => {
    const counting = (find, leave) => `import builtins, os, time\nprint(int(${find}))\n${leave}`;
    const zeros = { inputs: Array(12).fill(""), outputs: Array(12).fill("0") };
    const daemon = "if os.fork() == 0:\n    os.setsid(), time.sleep(0.01), os.write(1, b'late')";
    const cases = [
      ["a name", counting("hasattr(builtins, 'seen')", "builtins.seen = 1")],
      ["a file", counting("os.path.exists('seen')", "open('seen', 'w')")],
      ["a place in its input", counting("os.lseek(0, 0, 1)", "os.write(0, b'seen')")],
      ["a process", counting("0", `import sys\nsys.stdout.flush()\n${daemon.replace("0.01", "0.3")}`)],
      ["the time that it took", counting("0", "while time.process_time() < 0.08: pass")],
    ];
    await expectOutcomes(
      cases.map((one) => [...one, zeros, PASSED]),
      { sandbox, cpu_time: "300ms" },
    );
  });

  test("does not count waiting for a core as time", async () => {
    const crowded =
      "import os, time\nos.sched_setaffinity(0, list(os.sched_getaffinity(0))[:1])\nwhile time.process_time() < 0.2: pass";
    const cases = Array.from({ length: 6 }, () => ["crowded", crowded, prints(""), PASSED]);
    await expectOutcomes(cases, { sandbox, cpu_time: "400ms", wall_time: "200ms" }, ["--workers", "6"]);
  });

  test("ends with rollscore, however that ends", async () => {
    const { naming, alive } = named();
    const job = start(["score", "--reward", "code", "--option", "wall_time=1h", ...option]);
    job.send({
      completion: fenced(`${naming}\nos.fork()\nos.setpgrp() if os.getsid(0) != os.getpid() else 0\ntime.sleep(60)`),
      reference: prints(""),
    });
    await job.until(() => alive().length === 2);
    job.child.kill("SIGKILL");
    await job.until(() => alive().length === 0);
  });

  test("is replaced if it breaks once, and fails the score if it breaks again", async () => {
    const { naming, alive } = named();
    const job = start(["score", "--reward", "code", "--advantage", "none", "--option", "wall_time=1h", ...option]);
    job.send({ completion: fenced(`${naming}\ntime.sleep(60)`), reference: prints("") });
    const killed: string[] = [];
    while (killed.length < 2) {
      const pid = await job.until(() => alive().find((other) => !killed.includes(other)));
      process.kill(Number(/PPid:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))[1]), "SIGKILL");
      killed.push(pid);
    }
    job.send({ completion: fenced("print(3)"), reference: prints("3") });
    await job.untilRows(2);
    expect(job.rows().toSorted((a, b) => a.id - b.id)).toMatchObject([
      { reward: null, scores: { code: { status: "failed", code: "unavailable" } } },
      { reward: 1 },
    ]);
  });
});

describe("without bubblewrap", () => {
  const rollouts = ["print(3)", "print(4)", "while True: pass"].map((program) => ({
    group: "g",
    completion: fenced(program),
    reference: prints("3"),
  }));

  const insisting = () => [...withoutBubblewrap(), "--option", "sandbox=bubblewrap"];

  test.skipIf(lacksLandlock)("Landlock takes its place, which is logged, and leaves no folder", async () => {
    const temporary = folder()();
    const args = [...withoutBubblewrap(), "--option", "cpu_time=300ms"];
    vi.stubEnv("TMPDIR", temporary);
    const { rows, err } = await run(args, rollouts);
    expect(rows.map(({ reward }) => reward)).toEqual([1, 0, 0]);
    expect(err).toContain("the sandbox is landlock (bubblewrap: bwrap is not on the PATH)");
    await vi.waitUntil(() => !readdirSync(temporary).join().includes("rollscore"), 20_000);
  });

  test("a term that names it fails at start-up, and says how to get it", async () => {
    const { status, out, err } = await run(insisting(), rollouts);
    expect({ status, out }).toEqual({ status: 2, out: "" });
    expect(err).toMatch(/code: the sandbox cannot start: .*apt install bubblewrap.*unsafe_no_sandbox/);
  });

  test("a lazy term fails each score instead", async () => {
    const { rows } = await run([...insisting(), "--option", "lazy=true"], rollouts);
    expect(rows.map(({ scores }) => scores.code.code)).toEqual(["unavailable", "unavailable", "unavailable"]);
  });

  test("the unsafe option runs programs anyway", async () => {
    const flags = ["--option", "unsafe_no_sandbox=true", "--option", "cpu_time=300ms"];
    const { rows } = await run([...withoutBubblewrap(), ...flags], rollouts);
    expect(rows.map(({ scores }) => scores.code.explanation.split(":")[0])).toEqual(["passed", "wrong answer", "time"]);
  });
});
