"""Changing the records: adding, flagging, correcting, undoing and exchanging them."""
