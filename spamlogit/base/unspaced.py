"""The scripts in which a word's end cannot be seen. A journal's search index depends on these."""

# Thai and its neighbours, kana and Han put no space between words. Korean joins particles to them.
UNSPACED_RANGES = (
    *((0x0E00, 0x0EFF), (0x1000, 0x109F), (0x1780, 0x17FF), (0x3040, 0x30FF), (0x3400, 0x9FFF)),
    *((0xAC00, 0xD7AF), (0x20000, 0x3FFFF)),
)
# To put between the brackets of a regular expression.
UNSPACED_CLASS = "".join(f"{chr(low)}-{chr(high)}" for low, high in UNSPACED_RANGES)
