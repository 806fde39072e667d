FROM python:3.11-slim

WORKDIR /app
COPY requirements.txt .
RUN pip install --no-cache-dir -r requirements.txt s3fs==2026.9.0
COPY . .

RUN useradd --create-home --uid 1000 fitboard && install -d -o fitboard /data
USER fitboard
VOLUME /data
ENV FITBOARD_STORE=/data STREAMLIT_SERVER_HEADLESS=true

EXPOSE 8501
HEALTHCHECK --start-period=30s CMD ["python", "deploy/health.py"]
CMD ["python", "-m", "fitboard", "--host", "0.0.0.0", "--port", "8501"]
