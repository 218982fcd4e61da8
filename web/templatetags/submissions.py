from django import template

from batches.submissions.queries import unfinished

register = template.Library()
register.simple_tag(unfinished, name="unfinished_submissions")
