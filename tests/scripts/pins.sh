#!/usr/bin/env bash
exec tests/pins/run "$1"
