version: 2
protocol: redis-watchdog
clients: 2
ttl: 30s
ttls: [30s, 1.5s]
linger: true
on-wake: reenter
faults:
  - {kind: cancel, client: A, at: work}
verdicts: {notice: ok, retention: n/a, handover: broken}
