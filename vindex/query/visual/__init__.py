"""Search by what the picture shows: embed, shortlist, ground."""
