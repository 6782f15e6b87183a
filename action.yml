name: mcpsync drift check
description: Fails if a client's MCP file is out of step with the manifest, or breaks a policy
inputs:
  directory:
    description: The folder beneath which every manifest is checked
    default: .
  strict:
    description: Whether a warning fails the check too
    default: "true"
runs:
  using: composite
  steps:
    - name: Build mcpsync
      shell: bash
      working-directory: ${{ github.action_path }}
      run: cargo install --locked --path . --root "$RUNNER_TEMP/mcpsync"
    - name: Check
      shell: bash
      working-directory: ${{ inputs.directory }}
      env:
        STRICT: ${{ inputs.strict == 'true' && '--strict' || '' }}
      run: '"$RUNNER_TEMP/mcpsync/bin/mcpsync" sync --recursive --check ${STRICT:+"$STRICT"}'
