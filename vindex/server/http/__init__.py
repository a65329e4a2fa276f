"""Reading requests and sending responses, for every route."""
