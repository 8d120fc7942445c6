#!/usr/bin/env python
"""Django's commands, from a checkout. An installed copy has `modeshift manage`."""

from modeshift_cli.manage import manage

if __name__ == "__main__":
    manage()
