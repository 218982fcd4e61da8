FROM python:3.11-slim AS build
RUN pip install --no-cache-dir uv==0.13.15
ENV UV_PROJECT_ENVIRONMENT=/opt/keepset UV_PYTHON_DOWNLOADS=never UV_NO_CACHE=1
WORKDIR /source
# The libraries first, so that a change of code does not fetch them again.
COPY pyproject.toml uv.lock ./
RUN uv sync --locked --no-dev --no-install-project
COPY . .
RUN uv sync --locked --no-dev --no-editable

FROM python:3.11-slim
RUN useradd --uid 10001 --create-home --home-dir /var/lib/keepset keepset
COPY --from=build /opt/keepset /opt/keepset
ENV PATH=/opt/keepset/bin:$PATH KEEPSET_HOME=/var/lib/keepset KEEPSET_LOG_FORMAT=json
USER 10001
WORKDIR /var/lib/keepset
VOLUME /var/lib/keepset
EXPOSE 8000
ENTRYPOINT ["keepset"]
CMD ["serve", "--host", "0.0.0.0"]
