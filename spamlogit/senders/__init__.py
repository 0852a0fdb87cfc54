"""Who sent a message and how, as features: from a mail's header, or a comment's fields."""
