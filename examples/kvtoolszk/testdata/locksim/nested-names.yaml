version: 3
clients: 3
locks: [jobs/1, jobs]
ttl: 30s
verdicts: {exclusion: ok, lease: ok, token: n/a, data: ok, notice: ok, retention: n/a, handover: broken, progress: broken, deadline: broken}
runtime: patched
digest: c3f523e7975bf060
