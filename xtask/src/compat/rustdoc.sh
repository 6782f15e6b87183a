#!/bin/sh
# rustdoc's JSON is unstable, and needs RUSTC_BOOTSTRAP. Cargo would check the dependencies afresh
# if it saw that variable, so only rustdoc gets it.
RUSTC_BOOTSTRAP=1 exec rustdoc "$@"
