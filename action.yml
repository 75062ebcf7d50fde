name: lander gate
description: Verify a folder of stored flights, and upload the report if any has changed.

inputs:
  path:
    description: The folder of flights.
    default: replays
  engine:
    description: The command of your engine, if lander's own physics did not fly them. The default is the job's LANDER_ENGINE.
    default: ""
  game:
    description: The .html or .py file of your game, if the flights are recordings of it. The default is the job's LANDER_GAME.
    default: ""
  requirements:
    description: A requirements file with the packages that a pygame game needs. The default is pygame-ce alone.
    default: ""
  options:
    description: Further options for `lander verify`, separated by spaces.
    default: ""
  artifact:
    description: The name under which the report is uploaded.
    default: lander-report
  comment:
    description: If "true", keep one comment on the pull request up to date with the report. The job needs write permission for pull-requests.
    default: "false"

runs:
  using: composite
  steps:
    - uses: astral-sh/setup-uv@v7
      with:
        enable-cache: true
        cache-dependency-glob: ""
        cache-suffix: lander

    - id: version
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        digest=$(find "$PWD/pyproject.toml" "$PWD/lander_cli" -type f ! -name '*.pyc' | sort | git hash-object --no-filters --stdin-paths | git hash-object --stdin)
        echo "digest=$digest" >> "$GITHUB_OUTPUT"
    - id: installed
      uses: actions/cache/restore@v5
      with:
        path: ${{ runner.temp }}/lander
        key: lander-${{ runner.os }}-${{ runner.arch }}-${{ steps.version.outputs.digest }}
    # A cache cannot be changed, so the newest is restored, and saved anew if it has grown.
    # It holds code for each processor that a runner has had.
    - id: compiled
      uses: actions/cache/restore@v5
      with:
        path: ${{ runner.temp }}/lander-compiled
        key: lander-compiled-${{ runner.os }}-${{ runner.arch }}-

    - name: Verify
      id: verify
      shell: bash
      env:
        FLIGHTS: ${{ inputs.path }}
        ENGINE: ${{ inputs.engine }}
        GAME: ${{ inputs.game }}
        REQUIREMENTS: ${{ inputs.requirements }}
        OPTIONS: ${{ inputs.options }}
        LANDER_CACHE_DIR: ${{ runner.temp }}/lander-compiled
        UV_TOOL_DIR: ${{ runner.temp }}/lander/tools
        UV_TOOL_BIN_DIR: ${{ runner.temp }}/lander/bin
        UV_PYTHON_INSTALL_DIR: ${{ runner.temp }}/lander/python
      run: |
        # Each step has a summary of its own, so the comment needs a copy of this one.
        trap 'cat "$GITHUB_STEP_SUMMARY" > "$RUNNER_TEMP/lander-report.md" 2>/dev/null || true' EXIT
        lander="$UV_TOOL_BIN_DIR/lander"
        "$lander" --version 2>/dev/null || uv tool install --force --compile-bytecode --python 3.11 "$GITHUB_ACTION_PATH"
        if [ -n "$ENGINE" ]; then export LANDER_ENGINE="$ENGINE"; fi
        if [ -n "$GAME" ]; then export LANDER_GAME="$GAME"; fi
        needs=()
        case "$LANDER_GAME" in
          *.py) if [ -n "$REQUIREMENTS" ]; then needs=(-r "$REQUIREMENTS"); else needs=(pygame-ce); fi ;;
          ?*) needs=(playwright) ;;
        esac
        if ((${#needs[@]})); then uv pip install --quiet --python "$UV_TOOL_DIR/lander-cli" "${needs[@]}"; fi
        read -ra options <<< "$OPTIONS"
        "$lander" verify "${options[@]}" --markdown "$GITHUB_STEP_SUMMARY" --html "$RUNNER_TEMP/lander-report.html" -- "$FLIGHTS"

    # Unlike actions/cache, these steps also save after a gate that failed.
    - id: kept
      if: ${{ !cancelled() }}
      shell: bash
      run: |
        cd "$RUNNER_TEMP"
        if lander/bin/lander --version >/dev/null 2>&1; then echo "installed=true" >> "$GITHUB_OUTPUT"; fi
        files=$(find lander-compiled -name '*.gz' 2>/dev/null | sort || true)
        if [ -n "$files" ]; then
          echo "key=lander-compiled-$RUNNER_OS-$RUNNER_ARCH-$(git hash-object --stdin <<< "$files")" >> "$GITHUB_OUTPUT"
        fi
    - uses: actions/cache/save@v5
      if: ${{ !cancelled() && steps.kept.outputs.installed && steps.installed.outputs.cache-hit != 'true' }}
      with:
        path: ${{ runner.temp }}/lander
        key: ${{ steps.installed.outputs.cache-primary-key }}
    - uses: actions/cache/save@v5
      if: ${{ !cancelled() && steps.kept.outputs.key && steps.kept.outputs.key != steps.compiled.outputs.cache-matched-key }}
      with:
        path: ${{ runner.temp }}/lander-compiled
        key: ${{ steps.kept.outputs.key }}

    - uses: actions/upload-artifact@v6
      if: failure()
      with:
        name: ${{ inputs.artifact }}
        path: ${{ runner.temp }}/lander-report.html
        if-no-files-found: ignore

    # Only this step is given the token, and it never fails the gate.
    - name: Comment
      if: ${{ !cancelled() && inputs.comment == 'true' && github.event.pull_request }}
      shell: bash
      env:
        GITHUB_TOKEN: ${{ github.token }}
        GATE: ${{ inputs.artifact }}
        OUTCOME: ${{ steps.verify.outcome }}
      run: |
        python="$RUNNER_TEMP/lander/tools/lander-cli/bin/python"
        if [ ! -e "$python" ]; then python="$RUNNER_TEMP/lander/tools/lander-cli/Scripts/python.exe"; fi
        "$python" -I -m lander_cli.gate.comment "$RUNNER_TEMP/lander-report.md" "$GATE" "$OUTCOME" ||
          echo "::warning title=lander::The pull request's comment was not written."
