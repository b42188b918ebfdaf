# The preview sheet's font goes into the program, so that no font is needed at run time.
foreach(weight Regular Medium)
  # A font suits any processor, so a cross build takes the host's.
  find_file(CUDAKIT_FONT_${weight} Roboto-${weight}.ttf REQUIRED NO_CMAKE_FIND_ROOT_PATH
    PATHS /usr/share/fonts/truetype/roboto/unhinted/RobotoTTF
    DOC "Roboto ${weight}, from Debian's fonts-roboto-unhinted")
  string(TOLOWER cudakit_font_${weight} symbol)
  embed_file(cudakit_objects ${symbol} ${CUDAKIT_FONT_${weight}})
endforeach()
