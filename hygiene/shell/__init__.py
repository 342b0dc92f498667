"""A command line, resolved into the simple commands that it runs."""
