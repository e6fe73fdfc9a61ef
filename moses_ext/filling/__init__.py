"""`fill`: pre-translates a gettext catalogue or an XLIFF file."""
