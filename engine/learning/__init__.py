"""Knowledge from recordings and their transcripts."""
