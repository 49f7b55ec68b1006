# The manual as a site. The Makefile includes this.
