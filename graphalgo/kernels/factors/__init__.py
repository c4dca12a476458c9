"""The matrices of NetMF and NetSMF, and their factorisation. Start at svd.py."""
