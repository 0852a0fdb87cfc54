"""Mailboxes and folders. A mail is handed on as its raw bytes."""
