# The manual as a site. The Makefile includes this.
.PHONY: docs

# The cache is cleared so that every page's links and docstrings are checked on every run.
docs: $(VENV)/has-docs
	$(BIN)/python build_tools/site_pages.py
	PATH="$(CURDIR)/$(BIN):$$PATH" zensical build --clean --strict
