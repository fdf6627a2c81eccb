name: karplint
description: Check Karpenter and Argo CD manifests before they are applied.
inputs:
  paths:
    description: Files and folders to check, one a line.
    default: .
  base:
    description: The revision before the change. It must have been fetched.
    default: ""
  karpenter-version:
    description: The release that runs, if the repository does not show it.
    default: ""
  fail-on:
    description: The least severity that fails the step (error, warning, info or never).
    default: ""
  sarif-file:
    description: Write SARIF here, instead of printing annotations.
    default: ""
runs:
  using: composite
  steps:
    - name: Install karplint
      shell: bash
      run: |
        python3 -m venv "$RUNNER_TEMP/karplint"
        "$RUNNER_TEMP/karplint/bin/pip" install --quiet "$GITHUB_ACTION_PATH"
    - name: Run karplint
      shell: bash
      # Inputs pass through the environment, so the shell never reads them as code.
      env:
        INPUT_PATHS: ${{ inputs.paths }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_KARPENTER_VERSION: ${{ inputs.karpenter-version }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_SARIF_FILE: ${{ inputs.sarif-file }}
      run: |
        arguments=(--format=github)
        if [ -n "$INPUT_SARIF_FILE" ]; then arguments=(--format=sarif "--output=$INPUT_SARIF_FILE"); fi
        if [ -n "$INPUT_BASE" ]; then arguments+=("--base=$INPUT_BASE"); fi
        if [ -n "$INPUT_KARPENTER_VERSION" ]; then arguments+=("--karpenter-version=$INPUT_KARPENTER_VERSION"); fi
        if [ -n "$INPUT_FAIL_ON" ]; then arguments+=("--fail-on=$INPUT_FAIL_ON"); fi
        arguments+=(--)
        while IFS= read -r path; do
          if [ -n "$path" ]; then arguments+=("$path"); fi
        done <<< "$INPUT_PATHS"
        "$RUNNER_TEMP/karplint/bin/karplint" check "${arguments[@]}"
