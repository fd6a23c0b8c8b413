- insert:
    - id: agent-rate-limit
      name: dsh-agent-rate-limit
