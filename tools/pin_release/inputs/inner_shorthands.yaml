gates:
  - "true"
  - {run: "true", paths: lib/}
drift: {audit: never}
sandbox: {env: DEBUG=1, read: lib, agent_env: "REGION_*", login: ~/.agent, memory: 4g}
