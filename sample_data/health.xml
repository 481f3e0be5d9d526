<?xml version="1.0" encoding="utf-8"?>
<labels xmlns="http://mulan.sourceforge.net/labels">
  <label name="asthma"/>
  <label name="arthritis"/>
  <label name="heart attack"/>
  <label name="stroke"/>
  <label name="cancer"/>
  <label name="diabetes"/>
  <label name="trouble sleeping"/>
  <label name="anxiety medicine"/>
  <label name="depression medicine"/>
  <label name="difficulty hearing"/>
  <label name="difficulty walking"/>
  <label name="difficulty concentrating"/>
</labels>
