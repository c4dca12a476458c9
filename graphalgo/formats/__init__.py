"""Files and Python objects, to and from columns."""
