name: Install what a batch needs
description: Installs tfcheck and the engine, and restores the providers. It is a part of tfcheck's reusable workflows, and can change with any release.
inputs:
  batch:
    description: The job's entry of the matrix, as JSON.
    required: true
runs:
  using: composite
  steps:
    - uses: org/tfcheck/setup@v1
    - if: fromJSON(inputs.batch).engine == 'terraform'
      uses: hashicorp/setup-terraform@dfe3c3f87815947d99a8997f908cb6525fc44e9e # v4.0.1
      with:
        terraform_version: ${{ fromJSON(inputs.batch).version }}
        terraform_wrapper: false
    - if: fromJSON(inputs.batch).engine == 'opentofu'
      uses: opentofu/setup-opentofu@a1320f892987e89d278cc92dc5adc984fb93aca4 # v2.0.2
      with:
        tofu_version: ${{ fromJSON(inputs.batch).version }}
        tofu_wrapper: false
    - if: fromJSON(inputs.batch).cache != ''
      uses: actions/cache@v5
      with:
        path: ${{ runner.temp }}/tfcheck/providers
        key: ${{ fromJSON(inputs.batch).cache }}
