import fc from "fast-check";

fc.configureGlobal({ seed: Number(process.env.SEED ?? 20_240_229) });

// Tests start thousands of processes, and each of these would slow every start.
delete process.env.NODE_EXTRA_CA_CERTS;
delete process.env.PYTHONDONTWRITEBYTECODE;
