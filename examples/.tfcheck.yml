terraform: ["1.5", "1.9", latest]
opentofu: [latest]
plans: ["envs/*/plan.json"]
expect: [envs/dev, envs/staging, envs/prod]
protect: ["module.database"]
max-destroy: 5
overrides:
  - paths: [envs/dev]
    protect: []
exclude: [estate, library, upgrade] # examples of their own
