"""The user graph, its neighbourhoods, walks and statistics."""
