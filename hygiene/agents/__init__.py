"""All that is specific to one client: transcripts, hook payloads and answers."""
