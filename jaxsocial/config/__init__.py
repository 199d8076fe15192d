"""Every setting of every command, with its default. A field's name is its flag."""
