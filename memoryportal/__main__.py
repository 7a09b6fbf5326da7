import sys

from memoryportal.cli import main

sys.exit(main())
