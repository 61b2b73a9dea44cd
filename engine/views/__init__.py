"""Results, traces and knowledge as text, JSON, TextGrids and pages."""
