name: Set up grader
description: Builds the grader at this action's own revision, and puts it on the PATH.
runs:
  using: composite
  steps:
    - name: Allow the namespaces that give each program a private machine
      shell: bash
      run: |
        restriction=/proc/sys/kernel/apparmor_restrict_unprivileged_userns
        if [ -e "$restriction" ] && [ "$(cat "$restriction")" != 0 ]; then
          echo 0 | sudo --non-interactive tee "$restriction" > /dev/null ||
            echo "::warning::Namespaces stay restricted, so programs get no private machine."
        fi
    - id: revision
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH/../../.."
        digest=$(find Cargo.toml Cargo.lock build.rs src reference cases -type f -print0 | sort -z | xargs -0 sha256sum | sha256sum)
        echo "digest=${digest%% *}" >> "$GITHUB_OUTPUT"
    - id: cache
      uses: actions/cache/restore@v5
      with:
        path: ${{ runner.temp }}/grader
        key: grader-${{ runner.os }}-${{ runner.arch }}-${{ steps.revision.outputs.digest }}
    - shell: bash
      run: |
        # From a folder of its own, where no Cargo settings of the graded repository apply.
        cd "$RUNNER_TEMP"
        if [ ! -x grader/bin/grader ]; then
          cargo install --locked --path "$GITHUB_ACTION_PATH/../../.." --root grader
        fi
        echo "$RUNNER_TEMP/grader/bin" >> "$GITHUB_PATH"
    # Now, and not when the job ends: a job that fails, as a failing grade does, saves nothing.
    - if: steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v5
      with:
        path: ${{ runner.temp }}/grader
        key: ${{ steps.cache.outputs.cache-primary-key }}
