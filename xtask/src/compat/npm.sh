#!/bin/sh
# Stands in for npm. Its one package, `tool`, is the server that records how it was started.
set -e
case $1 in
  install)
    echo '{ "packages": { "": {}, "node_modules/tool": {
      "version": "1.0.0", "integrity": "sha512-made-up", "bin": { "tool": "index.js" }
    } } }' >package-lock.json
    ;;
  ci)
    mkdir -p node_modules/.bin
    cp "$(command -v recorder)" node_modules/.bin/tool
    ;;
esac
