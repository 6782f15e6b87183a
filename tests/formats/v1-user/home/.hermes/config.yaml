mcp_servers:
  own-db:
    command: db
    args: ["old-word"]
  own-docs:
    url: https://docs.example.com/mcp
  own-stored:
    command: mcpsync
    args: ["run", "--entry=1", "--name=own-stored", "--session=work", "--", "printf", "%s|", "$<TOKEN>", "$<FETCHED>"]
    env:
      MCPSYNC_VAR_FETCHED: "${FETCHED}"
      MCPSYNC_VAR_TOKEN: "${TOKEN}"
  later:
    command: later
