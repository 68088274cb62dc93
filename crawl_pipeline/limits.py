"""Limits on input, far above what real crawls hold, so that a hostile page cannot use up time or memory."""

MAX_BODY_BYTES = 64 * 2**20
MAX_HEADER_BYTES = 2**20
MAX_TAGS_PER_PAGE = 1_000_000
MAX_LINKS_PER_PAGE = 100_000
MAX_URL_LENGTH = 16_384
MAX_TEXT_LENGTH = 4_096
MAX_REDIRECT_HOPS = 100
MAX_ARCHIVE_DEPTH = 3
MAX_ARCHIVE_RATIO = 200
