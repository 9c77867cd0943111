"""A web page that collects comments, has an agent label them, and shows what people say."""
