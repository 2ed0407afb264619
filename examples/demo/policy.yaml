version: 1
rules:
  - id: ask-before-deleting
    match: { tool: [bash], command: rm }
    level: ask-first
    reason: deleting files needs a person
