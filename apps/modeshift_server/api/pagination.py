"""Pages of a list."""

from rest_framework.pagination import PageNumberPagination

from modeshift_server.paging import IdPaginator


class Pagination(PageNumberPagination):
    django_paginator_class = IdPaginator
    page_size = 50
    page_size_query_param = "page_size"
    max_page_size = 500
