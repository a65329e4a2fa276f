"""The models: downloading, compiling and running them."""
