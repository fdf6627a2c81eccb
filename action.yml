name: karplint
description: Check Karpenter and Argo CD manifests before they are applied.
inputs:
  paths:
    description: Files and folders to check, one a line.
    default: .
  base:
    description: The revision before the change. On a pull request or in a merge queue it is found by itself; `none` turns that off.
    default: ""
  only-new:
    description: With `true`, report and fail on only the findings that the base does not have.
    default: "false"
  karpenter-version:
    description: The release that runs, if the repository does not show it.
    default: ""
  fail-on:
    description: The least severity that fails the step (error, warning, info or never).
    default: ""
  sarif-file:
    description: Write SARIF here, instead of printing annotations.
    default: ""
  page:
    description: Upload the report as an HTML page, in an artifact of this name.
    default: ""
  comment:
    description: With `true`, keep one comment with the report on the pull request. It needs `pull-requests` to be `write`.
    default: "false"
  token:
    description: The token for that comment.
    default: ${{ github.token }}
runs:
  using: composite
  steps:
    - name: Install karplint
      shell: bash
      # Without -I, Python would take a venv.py or a json.py from the pull request.
      run: |
        python3 -I -m venv "$RUNNER_TEMP/karplint"
        pip=("$RUNNER_TEMP/karplint/bin/python" -I -m pip install --quiet --disable-pip-version-check)
        for locked in build runtime; do
          "${pip[@]}" --require-hashes --only-binary=:all: --requirement "$GITHUB_ACTION_PATH/deploy/locked/$locked.txt"
        done
        "${pip[@]}" --no-index --no-deps --no-build-isolation "$GITHUB_ACTION_PATH"
    - name: Run karplint
      shell: bash
      # Inputs pass through the environment, so the shell never reads them as code.
      env:
        INPUT_PATHS: ${{ inputs.paths }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_ONLY_NEW: ${{ inputs.only-new }}
        INPUT_KARPENTER_VERSION: ${{ inputs.karpenter-version }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_SARIF_FILE: ${{ inputs.sarif-file }}
        INPUT_PAGE: ${{ inputs.page }}
        INPUT_COMMENT: ${{ inputs.comment }}
        INPUT_TOKEN: ${{ inputs.token }}
      run: |
        karplint=$RUNNER_TEMP/karplint/bin/karplint
        report=$(mktemp "$RUNNER_TEMP/karplint-report.XXXXXX")
        # Only the comment gets the token; helm and kustomize have no use for it.
        token=${INPUT_TOKEN:-}
        unset INPUT_TOKEN

        merge_group_base() {
          python3 -I -c 'import json, sys; print(json.load(sys.stdin.buffer)["merge_group"]["base_sha"])' < "$GITHUB_EVENT_PATH"
        }

        fetched() {
          [[ $1 =~ ^[0-9a-f]+$ ]] || return
          git cat-file -e "$1" 2>/dev/null || git fetch --quiet --no-tags --depth=1 origin "$1" || return
          echo "$1"
        }

        # Prints the commit that the pull request changes. A default checkout has only one commit, so it may be fetched.
        base_of_the_pull_request() {
          local target=refs/remotes/origin/${GITHUB_BASE_REF:-} deepen=
          if [ "${GITHUB_EVENT_NAME:-}" = merge_group ]; then
            fetched "$(merge_group_base)"
          elif [[ $(git rev-parse HEAD) = "${GITHUB_SHA:-}" && ${GITHUB_REF:-} = refs/pull/*/merge ]]; then
            # This is GitHub's trial merge, whose first parent is the target branch.
            fetched "$(git cat-file commit HEAD | sed -n '2s/^parent //p')"
          elif ! git merge-base "$target" HEAD 2>/dev/null; then
            if [ "$(git rev-parse --is-shallow-repository)" = true ]; then deepen=--unshallow; fi
            git fetch --quiet --no-tags ${deepen:+"$deepen"} origin "+refs/heads/$GITHUB_BASE_REF:$target" || return
            git merge-base "$target" HEAD
          fi
        }

        base=$INPUT_BASE
        if [[ -z $base && (-n ${GITHUB_BASE_REF:-} || ${GITHUB_EVENT_NAME:-} = merge_group) ]] && ! base=$(base_of_the_pull_request); then
          echo "::warning title=karplint::The base of this pull request could not be fetched, so the change was not planned." \
            "Check out with fetch-depth: 0."
        fi

        if [[ ${GITHUB_EVENT_NAME:-} = pull_request_target && " ${GITHUB_SHA:-} $base " = *" $(git rev-parse HEAD) "* ]]; then
          echo "::error title=karplint::Under pull_request_target, the checkout is the target branch, which would be" \
            "compared with itself. Run karplint on pull_request."
          exit 2
        fi

        arguments=(--format=github)
        if [ -n "$INPUT_SARIF_FILE" ]; then arguments=(--format=sarif "--output=$INPUT_SARIF_FILE"); fi
        if [ -n "$base" ] && [ "$base" != none ]; then
          arguments+=("--base=$base")
          if [ "${INPUT_ONLY_NEW:-}" = true ]; then arguments+=(--only-new); fi
        fi
        if [ -n "$INPUT_KARPENTER_VERSION" ]; then arguments+=("--karpenter-version=$INPUT_KARPENTER_VERSION"); fi
        if [ -n "$INPUT_FAIL_ON" ]; then arguments+=("--fail-on=$INPUT_FAIL_ON"); fi
        rm -f "$RUNNER_TEMP/karplint.html"
        if [ -n "${INPUT_PAGE:-}" ]; then arguments+=("--page=$RUNNER_TEMP/karplint.html"); fi
        arguments+=("--summary=$report" --)
        while IFS= read -r path; do
          if [ -n "$path" ]; then arguments+=("$path"); fi
        done <<< "$INPUT_PATHS"

        status=0
        "$karplint" check "${arguments[@]}" || status=$?
        if [ ! -s "$report" ]; then
          # An earlier comment must not go on describing a commit that was not checked.
          printf '### karplint could not check this commit.\n\nThe log of the job says why.\n' > "$report"
        fi

        if [ -n "${GITHUB_STEP_SUMMARY:-}" ]; then cat "$report" >> "$GITHUB_STEP_SUMMARY"; fi
        if [ "${INPUT_COMMENT:-}" = true ] && [ -n "${GITHUB_BASE_REF:-}" ]; then
          GITHUB_TOKEN=$token "$karplint" comment "--key=${GITHUB_WORKFLOW:-} ${GITHUB_JOB:-} $INPUT_PATHS" "$report" ||
            echo "::warning title=karplint::The comment could not be posted. The job summary has the report."
        fi
        exit "$status"
    - name: Upload the page
      if: ${{ !cancelled() && inputs.page != '' }}
      uses: actions/upload-artifact@v4
      with:
        name: ${{ inputs.page }}
        path: ${{ runner.temp }}/karplint.html
        if-no-files-found: ignore
