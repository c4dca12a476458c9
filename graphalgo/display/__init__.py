"""Tables as text for people and for programs, and as HTML for notebooks."""
