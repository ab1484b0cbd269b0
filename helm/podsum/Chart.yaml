apiVersion: v2
name: podsum
description: Summaries and trailers for podcast episodes
version: 0.2.0
appVersion: 0.1.0
