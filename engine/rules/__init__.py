"""The experta plan that examines each syllable, and its trace."""
