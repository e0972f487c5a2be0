"""`coedit demo`: a scripted model and a scripted person, with the real agent loop, daemon and hooks between them."""
